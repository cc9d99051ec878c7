AWSTemplateFormatVersion: "2010-09-09"
Description: Accrue on ECS Fargate. The stream is a service; run and test are a scheduled task.

Parameters:
  Image:
    Type: String
    Description: The stream image, with your project in it.
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Private subnets that reach Kafka, the registry, the warehouse and ECR.
  SecurityGroup:
    Type: AWS::EC2::SecurityGroup::Id
  Credentials:
    Type: String
    Description: The ARN of a Secrets Manager secret with the keys web_token and warehouse_password.
  TaskRole:
    Type: String
    Description: The ARN of the role that Accrue acts as, for example to stage files for Redshift.
  Target:
    Type: String
    Default: prod
    Description: The target in profiles.yml.
  Instances:
    Type: Number
    Default: 1
    MinValue: 0
  Schedule:
    Type: String
    Default: cron(0 3 * * ? *)
    Description: When run and test start, in UTC.

Resources:
  Cluster:
    Type: AWS::ECS::Cluster

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  ExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: ecs-tasks.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy
      Policies:
        - PolicyName: read-credentials
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref Credentials

  # Fargate's disk goes with the task, so each start restores the stores from their changelogs.
  StreamTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "2048"
      Memory: "4096"
      EphemeralStorage: {SizeInGiB: 50}
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      TaskRoleArn: !Ref TaskRole
      ContainerDefinitions:
        - Name: stream
          Image: !Ref Image
          StopTimeout: 30
          PortMappings:
            - ContainerPort: 8642
          Environment:
            - {Name: DBT_TARGET, Value: !Ref Target}
          Secrets:
            - {Name: ACCRUE_WEB_TOKEN, ValueFrom: !Sub "${Credentials}:web_token::"}
            - {Name: DBT_ENV_SECRET_PASSWORD, ValueFrom: !Sub "${Credentials}:warehouse_password::"}
          HealthCheck:
            Command: [CMD, wget, -qO-, "http://127.0.0.1:8642/health/live"]
            StartPeriod: 120
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: stream

  Stream:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref StreamTask
      LaunchType: FARGATE
      DesiredCount: !Ref Instances
      DeploymentConfiguration:
        DeploymentCircuitBreaker: {Enable: true, Rollback: true}
      NetworkConfiguration:
        AwsvpcConfiguration:
          Subnets: !Ref Subnets
          SecurityGroups: [!Ref SecurityGroup]

  # run skips the tables that the stream owns, so the two never write the same one.
  BatchTask:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "1024"
      Memory: "2048"
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      TaskRoleArn: !Ref TaskRole
      ContainerDefinitions:
        - Name: batch
          Image: !Ref Image
          EntryPoint: [sh, -c]
          Command: [accrue run && accrue test]
          Environment:
            - {Name: DBT_TARGET, Value: !Ref Target}
          Secrets:
            - {Name: DBT_ENV_SECRET_PASSWORD, ValueFrom: !Sub "${Credentials}:warehouse_password::"}
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: batch

  ScheduleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: start-batch
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ecs:RunTask
                Resource: !Ref BatchTask
                Condition:
                  ArnEquals: {"ecs:cluster": !GetAtt Cluster.Arn}
              - Effect: Allow
                Action: iam:PassRole
                Resource: [!GetAtt ExecutionRole.Arn, !Ref TaskRole]

  BatchSchedule:
    Type: AWS::Events::Rule
    Properties:
      ScheduleExpression: !Ref Schedule
      Targets:
        - Id: batch
          Arn: !GetAtt Cluster.Arn
          RoleArn: !GetAtt ScheduleRole.Arn
          EcsParameters:
            TaskDefinitionArn: !Ref BatchTask
            LaunchType: FARGATE
            NetworkConfiguration:
              AwsVpcConfiguration:
                Subnets: !Ref Subnets
                SecurityGroups: [!Ref SecurityGroup]
